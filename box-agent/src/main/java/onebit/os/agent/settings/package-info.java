/** The stored settings, changes to them, and the setup folder. */
@NullMarked
package onebit.os.agent.settings;

import org.jspecify.annotations.NullMarked;
