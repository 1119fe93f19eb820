/** Errors, downloads, progress and the few helpers that every layer needs. */
@NullMarked
package onebit.os.base;

import org.jspecify.annotations.NullMarked;
