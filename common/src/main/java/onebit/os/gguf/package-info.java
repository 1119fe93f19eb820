/** The GGUF format, and the probe model that is written in it. */
@NullMarked
package onebit.os.gguf;

import org.jspecify.annotations.NullMarked;
