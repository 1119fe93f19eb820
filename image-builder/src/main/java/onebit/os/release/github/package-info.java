/** GitHub Releases as a place to publish. */
@NullMarked
package onebit.os.release.github;

import org.jspecify.annotations.NullMarked;
