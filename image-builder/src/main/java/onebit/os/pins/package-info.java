/** What is pinned, and the files that record it. */
@NullMarked
package onebit.os.pins;

import org.jspecify.annotations.NullMarked;
