/** The agent's API: its requests and replies, bound to the same records on both sides. */
@NullMarked
package onebit.os.api;

import org.jspecify.annotations.NullMarked;
