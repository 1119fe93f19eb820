/** The state of the box: its hardware, `status` and the screen. */
@NullMarked
package onebit.os.agent.status;

import org.jspecify.annotations.NullMarked;
