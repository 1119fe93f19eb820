/** The user's signing keys. */
@NullMarked
package onebit.os.keys;

import org.jspecify.annotations.NullMarked;
