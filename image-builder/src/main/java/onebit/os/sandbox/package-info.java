/** Running a tool from a given folder. */
@NullMarked
package onebit.os.sandbox;

import org.jspecify.annotations.NullMarked;
