/** File formats, read and written as streams. */
@NullMarked
package onebit.os.format;

import org.jspecify.annotations.NullMarked;
