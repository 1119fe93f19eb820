/** The box's program as an image holds it: one jar, a small Java runtime, and an archive that speeds up its start. */
@NullMarked
package onebit.os.image.runtime;

import org.jspecify.annotations.NullMarked;
