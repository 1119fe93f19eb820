/** The pipeline from a definition and a lock to a disk image. */
@NullMarked
package onebit.os.image;

import org.jspecify.annotations.NullMarked;
