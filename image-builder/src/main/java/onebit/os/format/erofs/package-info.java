/** The read-only root file system. */
@NullMarked
package onebit.os.format.erofs;

import org.jspecify.annotations.NullMarked;
