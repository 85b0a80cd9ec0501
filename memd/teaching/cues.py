"""What speaks for and against a sentence being a lasting rule. `phrases.py` has the notation."""

from memd.teaching.phrases import Cue

ENOUGH = 4  # the weight that makes a rule

# A sentence gets the weight of its strongest marker. One that stands in a short sentence of its
# own speaks for the sentence beside it.
MARKERS = (
    Cue("from now on", 4, """
        from (now|here|today|this point) (on|onwards?|forward)|henceforth|starting (today|now)
        (going|moving) forward(?! with| to)|as of (today|now)|until further notice
        in (the )?future $|for (the )?future
        (in|for) (all |any )?future _|any future
        ^next time(?! _ is| it )|for next time|(ever|never …|dont …) again $
        as a (general )?rule|(every|all|future) (session|conversation)s?|once and for all
        no exceptions|as always|at all times|(make it a|in the) habit|make it a rule
    """),
    Cue("asks to remember", 4, """
        ^remember (?!when|what|how|where|the time|me |to |the _ (from|we|i|you) )_|^remember $
        memori[sz]e (this|that)|(thing|something|worth) (to )?(remember|remembering|know|note)
        (keep|bear) (this |that |it )?in mind|^dont forget (that|we|$)|thing you should know
        ^(make|take) a (mental )?note( that| of| $)|lesson learned|write (this|that) down
        ^note (to self|for (the team|later|yourself|everyone))|for later $
        (save|add|commit|put) (this|that|it) (to|in) (your )?memory
    """),
    Cue("names a rule", 4, """
        ^(WHOSE )*RULE( here| for (_ ){0,3}_)? $|^(psa|standing instructions?) $|rule of thumb
        (our|my|team|house|company|project|repo|golden|general) (_ )?RULE (is|are|here)
        the (rule|convention|policy) (here |in this PLACE )?is(?! not| _ing)|by convention
        (its|thats|is|are|against) (our|the team|team|company|house|a hard|a team) (_ )?RULE
        (is|its|thats|not) (how|the way) we|style guide (says|is)
        we (have )?a (_ )?RULE
        standard (practice|procedure)|hard requirement|our (process|workflow) is|has always been
        how (its|things are) done|its always been|what we (use|standardi[sz]ed)
        the (right|correct|proper) way to
    """),
    Cue("has said it often", 4, """
        how many (more )?times (do|have|must|did) i|for the (last|_th) time
        i keep (telling|saying|having to (tell|remind|say)|asking|repeating|reminding)
        (second|third|fourth|fifth|2nd|3rd) time (you|youve|now|today|this|i (ask|tell|say|told))
    """),
    Cue("has said it before", 3, """
        i (have |already )*told you(?! to| the)
        ^(once |yet |wrong |not )?again( $| with)|you (did|are doing) it again|youre doing it again
        i (have )?(said|mentioned|asked|told)( _){0,2} (before|already|twice|_ times)
        repeat myself|say it again|i already said|(you|youre) … again $
        you (keep (?!going|timing|failing)_ing|(always|constantly|never) (VERB|forget))
        why do you (keep|always)
        we (have )?(been over|talked about|discussed|went over) this
    """),
    Cue("other languages", 4, """
        ab (jetzt|sofort)|in zukunft|künftig|merk dir|(benutze|verwende|nutze) (immer|nie|niemals)
        wir (benutzen|verwenden|nutzen)|bitte (immer|nie|niemals)|vanaf nu|voortaan
        désormais|dorénavant|à partir de maintenant|à lavenir|utilise toujours|nutilise jamais
        a partir de (ahora|agora)|de ahora en adelante|recuerda que|lembre-se|dora in poi
        ^(siempre|sempre|nunca) (usa|use|uses|hagas|ejecuta)|usa (siempre|sempre)
        запомни|отныне|впредь|всегда используй|никогда не (используй|делай)
    """),
)  # fmt: skip

# The forms of an instruction. A sentence gets the weight of its strongest.
FORMS = (
    Cue("always or never", 4, r"""
        ^(always|never)( ever| again)? (VERB|be|(?!NOORDER )(?!\w+(ed|[a-rt-z]s|ing) )_)
        ^VERB … ($ )?always $|dont ever|^only ever|under no circumstances|at no point
        (you|we) (should|must|shall|need to|have to|may|can|are) (always|never|only ever)
        (lets|to|that you) (always|never) VERB(?! (it|this|that|the|a) )|that you (always|never)
        i (never|dont ever|always) want|never (ok|okay|acceptable|fine) to|id (always|never) VERB
    """),
    Cue("our habit", 4, r"""
        we (always|never|only ever|usually|generally|normally|no longer) (?!NOHABIT )(?!\w+ed )_
        ^we (only |all |dont |strictly )?(use|prefer|avoid|follow)(?! (it|this|that|an old|too) )
        ^we (only |all |strictly )?(favou?r|stick|practi[cs]e|standardi[sz]ed?|enforce|require)
        ^we dont (?!handle|validate|check|catch)(VERB|believe|support|accept|like)
        ^we only (VERB|support|accept)|^we VERB (all|every|everything|our)
        ^we (like|try|tend|aim) (not )?to
        ^(we|the team) (have |has )?(agreed|decided|settled) (on|that|to (use|always|never|keep))
        ^(the |our |my )?(team|everyone|everybody|nobody) (here )?(always|never|uses|prefers)
        ^(the|our|my) (team|company) (doesnt|dont|only|requires|wants|likes|expects)
    """),
    Cue("rules a kind out or in", 4, r"""
        ^(dont use|stop using|avoid|prefer|favou?r) (?!POINTER |\w+ing )_
        ^use (?!POINTER )_ … ($ )?(not|instead of|rather than|over) (?!POINTER )_|^use … $ never _
    """),
    Cue("our way", 3, """
        ^we (only |all )?(VERB|rely)(?! (it|this|that|getting|seeing|the wrong|too) )
        ^we (must|mustnt|shouldnt)|you (mustnt|shouldnt)|^you must $
        ^(this|our) PLACE (only )?(uses|targets|follows|requires|supports)
        ^(were|we are) (on (?!the )_|an? … (shop|team|company))|^this is an? _ (project|repo)
        ^we (have )?(switched|moved|migrated) (to|from|off|away)
    """),
    Cue("a liking", 3, """
        ^i (always |generally |usually |really |much |strongly |personally )*(prefer|hate|dislike)
        ^i (really )?(dont |do |always )?(like|want) (it when|when|my|you _ing|every|any)
        ^i (really )?(dont want|dont like|like|expect) (?!POINTER )(_ ){0,2}CRAFT
        ^i want (?!POINTER )(_ ){0,2}CRAFT (in|to be|to have|written|kept)
        ^(id|i would) (much )?(rather you|prefer)|^i (always|never) use|^i dont want (to see|you)
        ^i cant stand|appreciate it if you|im not a fan of|^call me
    """),
    Cue("stop doing", 3, "^(stop|quit) (with the|(?!trying|working)_ing (?!$)_)|^no more _"),
    Cue("is ruled out", 4, """
        (is|are) (strictly )?(not (allowed|permitted|ok|acceptable)|forbidden|banned|prohibited)
        (isnt|arent|youre not|you are not) (allowed|permitted)|off.limits|a no.(go|no)
        source of truth|(nobody|no one) (should|may|is allowed)|be (edited|touched|committed)
    """),
    Cue("all of a kind ought", 3, """
        ^(all|every|each|any|new|anything|everything) … (OUGHT|go|goes|gets?|is managed)(?! to be)
        ^(our |(?!POINTER |we |i |you )_ ){0,2}CRAFT … (OUGHT|go|goes|belongs?|lives?|stays?)
        ^(all|every|each|any) (_ ){1,3}(go|goes|passes|pass) through
        (make sure|ensure) (that )?(all|every|each|any) (?!the |of |tests )_
        ^our … (are|is) (always|never|only)|^only … (may|can|merges|deploys|pushes|touches)
    """),
    Cue("forbids a kind", 3, """
        ^dont (?!work |go |wait |start |try |look )VERB (?!POINTER |until |$)_
        (should|must) be no _
    """),
    Cue("a prohibition", 2, """
        ^dont (?!know|worry|think|bother|care|see|understand|get|mind|have|need|forget|remember)_
        ^(avoid|refrain from|prefer|favou?r|stick (to|with)|only MANNER|default to)|not to VERB
        ^no (?!need|errors|changes|its|thats|the |i )(_ ){0,2}(CRAFT|_ing|_s)( in| on| without| $)
        you cant
    """),
    Cue("a standing fact", 2, """
        ^(this|our|the) (whole )?PLACE (only |always |never )?(uses|is|follows|targets|runs|has)
        ^our … (is|are|uses?|lives?|runs?|requires?|needs?|follows?|only)
        OUGHT (always|never|only ever)|(is|are) (auto-?)?generated|(is|are) (frozen|mandatory)
        ^(?!POINTER )(_ ){1,3}are (_ )?(_ed|written|kept|read|done) (in|by|as|with)
        ^the (_ ){1,2}here is|(happens?|go|goes) (out )?only|is called _ $ not
        ^(?!POINTER |i |we |you )(_ ){1,3}(follow|use|(always|never) VERB|only _s)
        ^all … (is|are) (?!required|failing|passing|green|done)_
        ^(?!POINTER )(_ ){1,3}(go|goes|lives?|belongs?) (in|into|under|through|next to)
        (only (works?|runs?)|(have|has) to be|needs?|requires?) … (first|running)|only works? with
    """),
    Cue("how to work", 2, r"^(in … )?MANNER (?!POINTER |\w+ing )_|^write … in (english|_ style)"),
    Cue("an order", 1, "^(VERB|be)|^you (should|must|need to|have to)"),
)  # fmt: skip

# Each of these adds its weight.
CIRCUMSTANCES = (
    Cue("each time", 3, """
        (whenever|(every|each|any) ?time) (you|we|i (ask|say|tell)|_ing)|when(ever)? in doubt
        (before|after|with|on|for|in) (every|each|any) (_ )?(OCCASION|reply|response|answer|step)
        ^(when|if) (i say|i ask|you ever|youre (ever )?(unsure|not sure))
        without (asking|checking with|my (ok|approval|permission)|being asked)
        unless i (_ )?(ask|say|tell)|(ask|check with) (me )?(first|before)
        ^by default $ VERB|in general|^generally|every (single )?time $
        (when|where)(ver|ever)? possible
        ^(when|if|before|after) you (?!NOOCCASION |get )_ (a|an|any|something)
    """),
    Cue("on such occasions", 2, r"""
        (when|if|before|after) (you|youre) (?!POINTER |NOOCCASION )_(?! (it|this|that|the) )
        (when|if) you … ($ )?you (must|should|have to|need to)
        (when|before|after) \w+ing(?! (it|this|that|the) )
        (for|in|on) (all|any|every|new) (new |our )?(_ )?CRAFT
    """),
    Cue("in this project", 2, """
        (in|for|on|at|across|throughout) (this|our) (whole |entire )?(PLACE|code)|around here
        we … here|^here $ we|PLACE-wide|ever $|in (all )?my projects|nowhere else
        in our (system|app|stack|services|setup)|(anything|everything) you (do|write|touch|create)
    """),
    Cue("for your information", 2, """
        ^(fyi|heads.up|(just )?so you know|for (your information|the record|reference))
        ^(note|nb|pro tip|tip|gotcha|be aware|reminder|important) $|^(note|be aware) that
        ^reminder that|^(remember|dont forget) to
    """),
    Cue("tells of a need", 2, """
        ^(fyi|heads.up|note|btw|for reference|(just )?so you know) $ … (OUGHT|only|always|never)
    """),
    Cue("one thing over another", 1, """
        _ ($ )?(not|never) (?!sure|yet|now|POINTER |working)_|instead|rather than|prefer … over
        only|anymore|by hand|manually|directly|(any|every)where
    """),
    Cue("a correction", 1, """
        ^((thats|this is) )?(wrong|incorrect|correction|not right) $|^(no|nope) $ (?!i |it |its )_
    """),
    Cue("a matter of craft", 1, "CRAFT"),
    Cue("recurs", 1, "every (night|day|week|morning|_day)|nightly|on _days|always"),
    Cue("only for now", -4, """
        for (now|today|the moment|the time being)|this (time|once)|yet $|right now|temporar(y|ily)
        at the moment|(?<!from )(?<!time )(?<!starting )(?<!of )today|tonight|tomorrow|just now
        (for|in|on|during) (this|that|these) (?!PLACE |code |way )_|for (this|that) $
        ^dont … until (?!further)_|the rest of this|before (lunch|the demo|the meeting)
    """),
    Cue("what the product does", -3, """
        ^(?!any |our |we |you |VERB |always |never |dont )(_ ){0,3}PRODUCT (_ )?(OUGHT|cant?)
        ^(?!our |we |you |VERB )(_ ){0,3}PRODUCT (is |are )?(gets?|sees?|always|never)
        ^(it|this|that|they|(the|this) (function|script|value|response|result)) OUGHT
        make (it|sure (the|it|that)|the) … (always|never)
        (when|whenever|if|time) (the|a) (user|customer|visitor)|(show|display|hide) … PRODUCT
        ^(add|create|build|implement|write|make) (a|an) … (that|which|so|called|saying)
        ^(always|never) (show|display|hide|render|redirect) (?!me |your )_|(return|throw) an? [45]..
    """),
    Cue("unsure", -3, """
        maybe|perhaps|might|i wonder|not sure (if|whether|why)|^what if|someday|eventually
        we (could|may want|can (add|look|think|consider))|would be (nice|good|cool)|ill _
    """),
    Cue("someone else's words", -4, """
        (?!i |we |you |as |like |to |guide |already |just |have )_ (says|said|claims?|thinks)
        according to|suggests|suggested
    """),
)  # fmt: skip

# These count against a sentence, unless a marker is enough ("remember that it fails offline") or
# it is an unmistakable order ("never use the old client").
DOUBTS = (
    Cue("points at one thing", -2, """
        ^(dont |stop |avoid )?VERB … (here|there|now|above|below) $
        on line _|OUGHT … (now|too) $
        OUGHT (cover|pass)
        (this|that|these|those) (one|line|file|function|test|method|variable|bug|error|loop|part)s?
        (prefer|like) (the|this|that|option|it $|a … here)|(youre|you are) (done|finished)
        the (new|existing|old|other|previous|same|failing|first|second) _|after the _ $
    """),
    Cue("gives a task", -2, """
        $ (fix|find|figure|investigate|debug|profile|migrate|refactor|implement|look into)
        $ (remove|add|update|change|move|replace) (it|them|that|this)|$ (show me|remove) the
        ^(list|find|search|scan|check|remove|delete) (all|for|every|the)|and see (if|whether|what)
    """),
    Cue("tells what happened", -3, r"""
        (always|never|keeps?|still) (_ly )?(fail|crash|hang|break|freez|fire|load|finish|resolv)\w*
        (always|never) (returns|throws|shows|gets|works|ends|comes|prints|null|empty|undefined)
        (is|are|its|seems?) (still |always )?(broken|failing|down|flaky|red|missing|slow|not being)
        (doesnt|isnt|not|didnt|wont) (work|working|compile|load)|i (get|got|see|saw|am getting)
        ^i (just |already )?(pushed|changed|fixed|updated|merged|added|renamed|reverted|tried|ran)
        it (fails|crashes|breaks|hangs|throws|errors)|(we|i) (currently|used to)|^currently
        for some reason|needs? (updating|fixing)|no idea why
    """),
)  # fmt: skip

UNMISTAKABLE = Cue("unmistakable", 0, """
    ^(always|never|dont ever) VERB|^(whenever|(every|each|any) ?time) you|^(every|all) … must
""")  # fmt: skip

# A question is no rule, unless it is an order or a reproach in that form.
QUESTION = Cue("asks", 0, """
    (why|what|whats|how|where|which|who) (do|does|did|is|are|was|would|should|can|about|come)
    (do|did|should|shall|can|could|would|are|have) (we|i|you|they)|(is|does|are) (it|this|there|the)
""")  # fmt: skip
NO_REAL_QUESTION = Cue("orders", 0, """
    (can|could|would|will) you $ (always|never|stop _ing|not|remember|make sure)
    how many (more )?times (do|have|must|did) i|why do you keep|didnt i (tell|say)
    from now on|going forward|(ok|okay|understood|got it|alright|remember) $
""")  # fmt: skip
# Beside a task, "we use Stripe" or "never throw" is part of it, unless the sentence steps aside.
SETS_A_TASK = Cue("sets a task", 0, "(add|build|create|implement|write|set up|make) (a|an)")
STEPS_ASIDE = Cue("steps aside", 0, "we (always|never|dont|only)|i|you|our|every|all")
PARTICULAR = Cue("names one thing", 0, "the|a|an|it|them|this(?! PLACE )|these|those|me|i want to")
