/** The gateway, which has all that is in the path of a request. It loads few classes, since a boot waits for it. */
@NullMarked
package onebit.os.agent.gateway;

import org.jspecify.annotations.NullMarked;
