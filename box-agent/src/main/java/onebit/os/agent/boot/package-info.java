/** Which version boots: the boot entries, the trial of a new version, and rolling back. */
@NullMarked
package onebit.os.agent.boot;

import org.jspecify.annotations.NullMarked;
