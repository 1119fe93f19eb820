/** Resolving, unpacking and installing Debian packages. */
@NullMarked
package onebit.os.debian;

import org.jspecify.annotations.NullMarked;
