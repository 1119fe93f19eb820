/** The paths that the gateway answers about the box itself: /box/v1/ and /metrics. */
@NullMarked
package onebit.os.agent.management;

import org.jspecify.annotations.NullMarked;
