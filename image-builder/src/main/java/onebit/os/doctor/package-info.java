/** Checks what builds and VMs need of the host. */
@NullMarked
package onebit.os.doctor;

import org.jspecify.annotations.NullMarked;
