/** Moving pins, and checking that the pins, holds, lock and registry agree. */
@NullMarked
package onebit.os.bump;

import org.jspecify.annotations.NullMarked;
