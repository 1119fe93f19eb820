/** The commands: parse, call, print. */
@NullMarked
package onebit.os.cli;

import org.jspecify.annotations.NullMarked;
