/** A box's models: adding, choosing and removing them. */
@NullMarked
package onebit.os.agent.models;

import org.jspecify.annotations.NullMarked;
