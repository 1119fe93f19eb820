/** The box's program: its entry point, and its parts put together. */
@NullMarked
package onebit.os.agent.app;

import org.jspecify.annotations.NullMarked;
