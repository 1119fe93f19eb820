/** The agent's side of serving: the engines, the API key and the proxy. */
@NullMarked
package onebit.os.agent.serving;

import org.jspecify.annotations.NullMarked;
