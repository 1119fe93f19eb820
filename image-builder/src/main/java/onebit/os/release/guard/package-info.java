/** Running steps within limits, and naming their failures. */
@NullMarked
package onebit.os.release.guard;

import org.jspecify.annotations.NullMarked;
