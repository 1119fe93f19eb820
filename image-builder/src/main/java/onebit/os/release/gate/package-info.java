/** The hardware gate. */
@NullMarked
package onebit.os.release.gate;

import org.jspecify.annotations.NullMarked;
