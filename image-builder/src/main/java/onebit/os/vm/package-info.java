/** Booting and testing an image in QEMU. */
@NullMarked
package onebit.os.vm;

import org.jspecify.annotations.NullMarked;
