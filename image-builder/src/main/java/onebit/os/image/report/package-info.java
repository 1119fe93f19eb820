/** What is said of an image: its manifest, SBOM and licences, and how it differs from another. */
@NullMarked
package onebit.os.image.report;

import org.jspecify.annotations.NullMarked;
