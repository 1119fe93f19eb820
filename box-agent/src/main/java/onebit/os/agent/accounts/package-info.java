/** What the gateway counts: usage, which lasts, and the metrics, which start again with the gateway. */
@NullMarked
package onebit.os.agent.accounts;

import org.jspecify.annotations.NullMarked;
