/** Getting a new version into the idle slot, and restarting into it. */
@NullMarked
package onebit.os.agent.update;

import org.jspecify.annotations.NullMarked;
