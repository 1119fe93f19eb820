/** The inference engines and the probe model. */
@NullMarked
package onebit.os.engine;

import org.jspecify.annotations.NullMarked;
