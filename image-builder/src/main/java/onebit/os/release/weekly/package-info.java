/** The weekly job. */
@NullMarked
package onebit.os.release.weekly;

import org.jspecify.annotations.NullMarked;
