/** A file tree as an immutable value. */
@NullMarked
package onebit.os.tree;

import org.jspecify.annotations.NullMarked;
