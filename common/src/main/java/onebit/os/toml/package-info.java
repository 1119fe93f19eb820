/** TOML files that users write, with messages that name the line. */
@NullMarked
package onebit.os.toml;

import org.jspecify.annotations.NullMarked;
