<Error><Code>AuthorizationHeaderMalformed</Code><Message>Wrong region</Message><Region>eu-west-1</Region></Error>
