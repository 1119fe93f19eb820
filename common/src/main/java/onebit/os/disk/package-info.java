/** The disk's layout, and disks as Linux reports them. */
@NullMarked
package onebit.os.disk;

import org.jspecify.annotations.NullMarked;
