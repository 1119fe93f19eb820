/** Managing a real box over SSH. */
@NullMarked
package onebit.os.box;

import org.jspecify.annotations.NullMarked;
