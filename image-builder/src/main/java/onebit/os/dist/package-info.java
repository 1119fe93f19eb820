/** Makes the tarball and the .deb in which the program is installed. */
@NullMarked
package onebit.os.dist;

import org.jspecify.annotations.NullMarked;
