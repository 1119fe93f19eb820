/** Who may use the API: the named keys, the check of each request, and the slowing of wrong guesses. */
@NullMarked
package onebit.os.agent.keys;

import org.jspecify.annotations.NullMarked;
