/** Making and publishing releases. */
@NullMarked
package onebit.os.release;

import org.jspecify.annotations.NullMarked;
