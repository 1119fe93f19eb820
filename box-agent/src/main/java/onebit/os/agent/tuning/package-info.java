/** Measures which batch size suits a model on this box. */
@NullMarked
package onebit.os.agent.tuning;

import org.jspecify.annotations.NullMarked;
