/** What a release changes, for those who must decide on it. */
@NullMarked
package onebit.os.release.notes;

import org.jspecify.annotations.NullMarked;
