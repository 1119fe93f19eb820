/** The inference engines. */
@NullMarked
package onebit.os.engine;

import org.jspecify.annotations.NullMarked;
