/** Signatures, checksum lists and certificates. */
@NullMarked
package onebit.os.crypto;

import org.jspecify.annotations.NullMarked;
