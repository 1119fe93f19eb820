/** The narrow interfaces through which the agent reaches the machine, and its files. */
@NullMarked
package onebit.os.agent.machine;

import org.jspecify.annotations.NullMarked;
