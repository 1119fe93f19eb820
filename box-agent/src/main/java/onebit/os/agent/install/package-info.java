/** Copying the running system to another disk. */
@NullMarked
package onebit.os.agent.install;

import org.jspecify.annotations.NullMarked;
