/** Versions, releases and channels, as the publisher writes them and a box reads them. */
@NullMarked
package onebit.os.channel;

import org.jspecify.annotations.NullMarked;
