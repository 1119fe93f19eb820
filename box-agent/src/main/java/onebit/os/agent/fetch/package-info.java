/** The unprivileged worker that reads the web and GGUF headers for the agent. */
@NullMarked
package onebit.os.agent.fetch;

import org.jspecify.annotations.NullMarked;
