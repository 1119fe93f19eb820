/** TOML files to checked records. */
@NullMarked
package onebit.os.definition;

import org.jspecify.annotations.NullMarked;
