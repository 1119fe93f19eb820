/** Answering calls: the socket, the routes and the jobs. */
@NullMarked
package onebit.os.agent.calls;

import org.jspecify.annotations.NullMarked;
