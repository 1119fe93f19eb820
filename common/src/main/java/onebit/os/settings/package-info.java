/** A box's settings, and the one parser for them. */
@NullMarked
package onebit.os.settings;

import org.jspecify.annotations.NullMarked;
