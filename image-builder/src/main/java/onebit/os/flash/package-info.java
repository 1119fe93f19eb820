/** Writing an image to a disk. */
@NullMarked
package onebit.os.flash;

import org.jspecify.annotations.NullMarked;
