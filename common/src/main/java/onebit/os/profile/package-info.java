/** What an image says about itself, for the box and for the commands that test it. */
@NullMarked
package onebit.os.profile;

import org.jspecify.annotations.NullMarked;
