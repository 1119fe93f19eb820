/** Models that this host downloads, for `flash`, `try` and `run`. */
@NullMarked
package onebit.os.modelcache;

import org.jspecify.annotations.NullMarked;
