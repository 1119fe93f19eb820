/** The hardware that images are for. */
@NullMarked
package onebit.os.board;

import org.jspecify.annotations.NullMarked;
